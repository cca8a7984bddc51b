# Lays out tables.
def spaces($count): if $count > 0 then " " * $count else "" end;
def left($width): tostring | . + spaces($width - length);
def right($width): tostring | spaces($width - length) + .;
def decimals($places): if . == null then "-" else pow(10; $places) as $scale | . * $scale | round / $scale end;
def row($first; $rest): ($first | left(28)) + ($rest | map(right(13)) | add);
