/* tokens.h: PTX as words and single marks. */
#pragma once
#include <cctype>

#include "program.h"

namespace ptx {

class Tokens {
  public:
    explicit Tokens(std::string_view text) : rest_(text) { advance(); }

    std::string_view peek() const { return token_; }
    std::string_view next() {
        const std::string_view token = token_;
        if (token.empty()) throw Fault("the PTX ends too soon");
        advance();
        return token;
    }
    bool take(std::string_view wanted) { return token_ == wanted && !next().empty(); }
    void expect(std::string_view wanted) {
        if (!take(wanted))
            throw Fault("expected '" + std::string(wanted) + "', not '" + std::string(token_) +
                        "'");
    }
    /* An integer, or the bits of a float. */
    uint64_t number() {
        const bool negative = take("-");
        const std::string word(next());
        const bool is_float = word.size() > 2 && word[0] == '0' && std::strchr("fFdD", word[1]);
        char *end;
        const uint64_t value = std::strtoull(&word[is_float ? 2 : 0], &end, is_float ? 16 : 0);
        if (*end && std::strcmp(end, "U") != 0) throw Fault("'" + word + "' is not a number");
        return negative ? -value : value;
    }
    /* From the next token to the end of its statement, for messages. */
    std::string_view statement() const {
        const std::string_view text(token_.data(), token_.size() + rest_.size());
        return text.substr(0, text.find(';'));
    }

  private:
    static bool is_in_word(char c) { return std::isalnum(c) || (c && std::strchr("_$%.:", c)); }

    void skip_space() {
        for (;;) {
            while (!rest_.empty() && std::isspace(rest_[0])) rest_.remove_prefix(1);
            if (rest_.substr(0, 2) != "//") return;
            rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
        }
    }

    void advance() {
        skip_space();
        size_t length = 0;
        while (length < rest_.size() && is_in_word(rest_[length])) length++;
        token_ = rest_.substr(0, std::max<size_t>(length, 1));
        rest_.remove_prefix(token_.size());
    }

    std::string_view rest_, token_;
};

} // namespace ptx
