"""check_selection.py GAMES.pgn TRAIN.csv VAL.csv QUOTA: a set made by Maia's rules, as python-chess
reads its source. The rules: no bullet, no first 10 plies, nothing once a clock is under 30 s."""

import collections
import csv
import sys

import chess.pgn


def is_wanted(tags):
    base, _, increment = tags.get("TimeControl", "-").partition("+")
    is_slow = base.isdigit() and 180 <= int(base) + 40 * int(increment) < 86400
    return is_slow and all(tags.get(key, "?").isdigit() for key in ("WhiteElo", "BlackElo"))


def wanted_rows(game):
    rows, board = [], game.board()
    for node in game.mainline():
        if node.clock() is not None and node.clock() < 30:
            break
        if board.ply() >= 10:
            rows.append((board.ply(), board.fen(), board.uci(node.move)))
        board.push(node.move)
    return rows


def read_rows(path):
    games = collections.defaultdict(list)
    with open(path) as file:
        for row in csv.DictReader(file):
            games[row["game"]].append((int(row["ply"]), row["fen"], row["move"]))
    return games


def main(source, train, val, quota):
    splits = [read_rows(train), read_rows(val)]
    players, bands, found = [set(), set()], collections.Counter(), set()
    with open(source) as file:
        while tags := (start := file.tell(), chess.pgn.read_headers(file))[1]:
            name = tags.get("Site", "").rpartition("/")[2]
            for games, names in zip(splits, players):
                if name not in games or name in found:
                    continue
                file.seek(start)
                assert is_wanted(tags), name
                assert games[name] == wanted_rows(chess.pgn.read_game(file)), name
                found.add(name)
                names.update((tags["White"].lower(), tags["Black"].lower()))
                bands[(int(tags["WhiteElo"]) + int(tags["BlackElo"])) // 200] += 1
    assert found == set(splits[0]) | set(splits[1]) and not set(splits[0]) & set(splits[1])
    assert players[1] and not players[0] & players[1]
    assert max(bands.values()) == int(quota) and list(bands.values()).count(int(quota)) >= 5
    positions = sum(len(rows) for games in splits for rows in games.values())
    print(f"{len(found)} games and {positions} positions agree; bands: {sorted(bands.items())}")


main(*sys.argv[1:])
