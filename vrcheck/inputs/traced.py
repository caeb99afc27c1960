"""A subject's own graph, on the inputs of its kind."""

from dataclasses import dataclass

from vrcheck.claims import pulse
from vrcheck.claims.subject import Subject
from vrcheck.inputs.domain import key, subject_domain
from vrcheck.inputs.symbolic import Symbolic
from vrcheck.trace.build import recording
from vrcheck.trace.graph import Node, Untraceable, walk
from vrcheck.trace.purity import locating


@dataclass(frozen=True)
class Trace:
    outputs: tuple[Node, ...]  # the result, and then the further tables
    draws: tuple[Node, ...]  # "draw0" if it names T_hat or next_state; then each call of `draw`
    partial: tuple[Node, ...]
    parameters: dict[str, str]  # the name of the input that holds each ranged parameter


def trace_subject(subject: Subject) -> Trace:
    """Raises Untraceable, naming the line."""
    world = Symbolic(subject, subject_domain(subject))
    with locating(), recording() as partial:
        outputs = pulse.watched(world.results)({})
    for x in walk(outputs):
        if x.op == "input" and x.value not in world.domain:  # such as a solved MDP's optimum
            raise Untraceable(f"the result depends on {x.value}, which has no formula")
    parameters = {name: key(name) for name in subject.parameters}
    return Trace(outputs, tuple(world.drawn.values()), tuple(dict.fromkeys(partial)), parameters)
