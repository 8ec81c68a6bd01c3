"""The times of one case, in seconds a call."""

from dataclasses import dataclass

from bench.cases import Case


@dataclass(frozen=True)
class Result:
    case: Case
    peers: dict[str, float]
    ours: dict[str, float]
    floor: float

    @property
    def speedup(self) -> float:
        return min(self.peers.values()) / self.ours["ndpad"]

    @property
    def over_floor(self) -> float:
        return self.ours["ndpad"] / self.floor
