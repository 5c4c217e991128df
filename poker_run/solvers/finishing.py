"""Turns a search's result into a whole run that the engine has checked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from poker_run.bot import choose_move
from poker_run.cards import ACE, SUITS, Card
from poker_run.moves import Move
from poker_run.sim import Game
from poker_run.solvers.planbook import Planbook, Position


def finish(book: Planbook, positions: Sequence[Position]) -> list[str]:
    """The moves of the best of these runs, once each has spent its last money on deck edits."""
    return max((_play_out(book, p.moves) for p in positions), key=lambda game: game.total).moves


def _play_out(book: Planbook, moves: Sequence[Move]) -> Game:
    game = Game(book.inst, book.rules)
    last_shop_exit = max((at for at, move in enumerate(moves) if move.verb == "next"), default=-1)
    for at, move in enumerate(moves):
        if at == last_shop_exit and at + 1 < len(moves):
            _edit_deck(game, moves[at:])
        game.apply(str(move))
    # A plan can leave plays unused, and the clock can cut a search short.
    while not game.finished:
        game.apply(choose_move(game, "normal"))
    return game


def _edit_deck(game: Game, final_round: Sequence[Move]) -> None:
    """Paint and promote while it helps. Neither changes a draw, so the round's moves stay legal."""
    played = [card for move in final_round if move.verb == "play" for card in move.ids]
    while game.money >= game.rules.edit_price:
        options = [
            (_points(game, final_round, {card: face}), move)
            for card in played
            for move, face in _edits(card, game.deck[card])
        ]
        points, move = max(options)
        if points <= _points(game, final_round, {}):
            return
        game.apply(str(move))


def _edits(card: int, face: Card) -> Iterator[tuple[Move, Card]]:
    for suit in SUITS:
        if suit != face.suit:
            yield Move("paint", (card,), suit), Card(face.rank, suit)
    if face.rank < ACE:
        yield Move("promote", (card,)), Card(face.rank + 1, face.suit)


def _points(game: Game, moves: Sequence[Move], faces: dict[int, Card]) -> int:
    scorer = replace(game.scorer(), deck=game.deck | faces)
    total = 0
    plays = [move for move in moves if move.verb == "play"]
    for number, play in enumerate(plays, start=1):
        score = replace(scorer, last_play=number == game.inst.plays).score(play.ids)
        scorer = replace(scorer, counters=scorer.counters.after_play(score.type, game.modifiers))
        total += score.points
    return total
