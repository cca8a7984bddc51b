"""The checks of test_shards.sh: check_shards.py KIND GAMES.pgn PATH, or torch COUNT PATH."""

import pickle
import runpy
import sys

import chess
import chess.pgn
import numpy as np

import plykiln_shards


def positions(path):
    """Yields each node that has a move, and that move's node, as python-chess reads them."""
    with open(path) as file:
        while game := chess.pgn.read_game(file):
            board = game.board()
            for node in game.mainline():
                yield board, node
                board.push(node.move)


def check_labels(arrays, row, board, node):
    move, score = int(arrays["move"][row]), node.parent.eval()
    assert move & 63 == node.move.from_square
    assert board.is_castling(node.move) or move >> 6 & 63 == node.move.to_square
    if score is None:
        assert arrays["eval"][row] == plykiln_shards.NO_EVAL
    else:
        assert arrays["eval"][row] == score.white().score(mate_score=32767)


def check_hdf5(games, path):
    import h5py

    with h5py.File(path) as file:
        assert file["planes"].compression == "gzip" and file["planes"].chunks
        assert "resnet-6x64" in file.attrs["config"]
        arrays = {name: file[name][:] for name in file}
    for row, (board, node) in enumerate(positions(games)):
        check_labels(arrays, row, board, node)
        ours = board if board.turn else board.mirror()
        assert list(np.flatnonzero(arrays["planes"][row, 0])) == list(ours.pieces(chess.PAWN, True))
        assert (arrays["policy_candidates0"][row, :, 0] >= 0).sum() == board.legal_moves.count()
    assert row + 1 == len(arrays["planes"])


def check_decoder(games, path):
    legal_moves = runpy.run_path(path)["legal_moves"]
    for row, (board, node) in enumerate(positions(games)):
        if row % 7 and not any(move.promotion for move in board.legal_moves):
            continue
        moves = legal_moves(row)
        assert set(moves) == {board.uci(move, chess960=True) for move in board.legal_moves}
        assert sum(moves.values()) > 0.99


def check_numpy(games, path):
    blocks = list(plykiln_shards.DataSet(path).blocks())
    arrays = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    number = 0
    for row, (board, node) in enumerate(positions(games)):
        check_labels(arrays, row, board, node)
        squares = np.zeros(64, int)
        for square, piece in board.piece_map().items():
            squares[square] = piece.piece_type + 6 * (not piece.color)
        white, black = map(int, arrays["castling"][row])
        assert (arrays["squares"][row] == squares).all(), board.fen()
        assert white | black << 56 == board.clean_castling_rights()
        assert arrays["side"][row] == (not board.turn)
        assert arrays["en_passant"][row] == (board.ep_square or plykiln_shards.NO_SQUARE)
        assert arrays["clock"][row] == (node.clock() or plykiln_shards.NO_CLOCK)
        assert arrays["ply"][row] == board.ply()
        number += node.parent.parent is None
        site = node.game().headers["Site"]
        assert arrays["game"][row] == (site[-8:] if "lichess" in site else str(number))
    assert row + 1 == len(arrays["move"])
    assert arrays["visits"][:, :, 1].sum() == 100


def check_torch(count, path):
    import torch

    dataset = plykiln_shards.torch_dataset(path, batch_size=4096)
    dataset.set_epoch(3)
    dataset = pickle.loads(pickle.dumps(dataset))  # As for workers that are spawned.
    assert dataset.epoch == 3
    batches = [
        (batch["move"], batch["planes"][:, 5].sum())
        for batch in torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2)
    ]
    moves = torch.cat([moves for moves, _ in batches]).numpy()
    stored = np.concatenate([b["move"] for b in plykiln_shards.DataSet(path).blocks("train")])
    assert len(moves) == int(count) == sum(white_kings for _, white_kings in batches)
    assert (np.sort(moves) == np.sort(stored)).all() and (moves != stored).mean() > 0.9


globals()["check_" + sys.argv[1]](*sys.argv[2:])
