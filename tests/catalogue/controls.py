"""For each check of the catalogue, broken versions of what it is about.

A control is (module, name, broken). `broken` takes the sound value and returns what replaces it.
"""

from dataclasses import replace
from fractions import Fraction

from vrcheck.properties.distributions import root

from vrcheck.mdp.variances import naive_policy_variance

OPERATORS, NOISE = "vrcheck.algorithms.operators", "vrcheck.algorithms.noise"
PLANNING, QUANTITIES = "vrcheck.algorithms.planning", "vrcheck.mdp.quantities"
BOUNDS, SCHEDULES = "vrcheck.bounds.vrql", "vrcheck.bounds.schedules"
VALUES, VARIANCES = "vrcheck.mdp.episodic_values", "vrcheck.mdp.variances"
EXAMPLES, BONUSES = "vrcheck.mdp.episodic_examples", "vrcheck.algorithms.bonuses"
ESTIMATORS = "vrcheck.algorithms.estimators"
COUNTING = "vrcheck.properties.regret.counting"
CONCENTRATION = "vrcheck.properties.regret.concentration"


def by(broken):
    return lambda sound: broken


def times(factor, plus=0):
    return lambda sound: lambda *args, **named: sound(*args, **named) * factor + plus


def tightened(name, factor):
    return BOUNDS, name, lambda bound: replace(bound, limit=bound.limit / factor)


def operator(name, broken):
    return OPERATORS, name, by(broken)


def noise(name, broken):
    return NOISE, name, by(broken)


UNDISCOUNTED = operator("bellman", lambda q, mdp: mdp.r + mdp.expected(q.max(axis=1)))
PESSIMISTIC = operator("bellman", lambda q, mdp: mdp.r + mdp.gamma * mdp.expected(q.min(axis=1)))
SAMPLED_UNDISCOUNTED = operator(
    "sampled_bellman", lambda q, mdp, next_state: mdp.r + q.max(axis=1)[next_state]
)
SAMPLED_NEGATED = operator(
    "sampled_bellman", lambda q, mdp, next_state: mdp.r - mdp.gamma * q.max(axis=1)[next_state]
)
STAYING = operator(
    "sampled_bellman", lambda q, mdp, next_state: mdp.r + mdp.gamma * q.max(axis=1)[0 * next_state]
)
OVERSHOOTING = operator(
    "variance_reduced_step",
    lambda q, T_hat, lam, anchor, T_anchor: q + 2 * lam * (T_hat(q) - T_hat(anchor) + T_anchor - q),
)
ONE_SIGN_FLIPPED = operator(
    "variance_reduced_step",
    lambda q, T_hat, lam, anchor, T_anchor: (
        (1 - lam) * q + lam * (T_hat(q) + T_hat(anchor) + T_anchor)
    ),
)
BOTH_SIGNS_FLIPPED = operator(
    "variance_reduced_step",
    lambda q, T_hat, lam, anchor, T_anchor: (
        (1 - lam) * q + lam * (T_hat(q) + T_hat(anchor) - T_anchor)
    ),
)
SWAPPED_WEIGHTS = operator("q_learning_step", lambda q, T_hat, lam: lam * q + (1 - lam) * T_hat(q))
FAST_DECAY = operator("rescaled_linear", lambda k, gamma: 1 / (1 + (1 - gamma) * k**2))
UNCENTERED = noise("centered", lambda T, q_star: T)
DOUBLED_J = noise(
    "recentered", lambda T, anchor, T_anchor: lambda q: 2 * T(q) - T(anchor) + T_anchor
)
SUBTRACTED_W = noise("perturbed", lambda mdp, w: mdp.replace(r=mdp.r - w))
DOUBLED_W = noise("perturbed", lambda mdp, w: mdp.replace(r=mdp.r + 2 * w))
FORGETFUL = noise("accumulate", lambda p, noise, lam: lam * noise)
NO_SMOOTHING = noise("accumulate", lambda p, noise, lam: noise)
WIDE_SIGMA = QUANTITIES, "sigma_squared", times(2)
WIDE_RESOLVENT = QUANTITIES, "resolvent", times(2)
WIDE_SOLUTION = "vrcheck.mdp.solve", "solve", times(2)

DOUBLED_STEP = VARIANCES, "step_variances", times(2)
NO_REWARD_VARIANCE = (
    VARIANCES,
    "step_variances",
    lambda sound: lambda mdp, values: sound(mdp, values) - mdp.reward_variance,
)
SECOND_MOMENT = "vrcheck.mdp.episodic", "variance", by(lambda p, x: (p * x**2).sum(axis=-1))
INFLATED_VAR_STAR = VARIANCES, "largest_policy_variance", times(1, plus=Fraction(1, 100))

CONTROLS = {
    "vrql.bellman": {
        "contraction": [UNDISCOUNTED, SAMPLED_UNDISCOUNTED, DOUBLED_J, OVERSHOOTING],
        "monotone": [SAMPLED_NEGATED, OVERSHOOTING],
        "special_case": [SAMPLED_UNDISCOUNTED],
        "unbiased": [STAYING],
        "average": [
            (
                OPERATORS,
                "averaged_bellman",
                lambda sound: lambda q, mdp, samples: sound(q, mdp, samples[:1]),
            )
        ],
        "vk_mean": [ONE_SIGN_FLIPPED, BOTH_SIGNS_FLIPPED],
        "horizon": [WIDE_RESOLVENT, WIDE_SOLUTION],
        "optimality": [PESSIMISTIC],
        "best_of_all_policies": [("vrcheck.mdp.solve", "policy_iteration", by(lambda mdp: mdp.r))],
        "solvers": [
            (
                PLANNING,
                "linear_program",
                lambda sound: lambda mdp: sound(mdp.replace(r=abs(mdp.r))),
            ),
            (SCHEDULES, "value_iteration_steps", by(lambda gamma, r_max, eps: 2)),
        ],
    },
    "vrql.steps": {
        "stepsize": [FAST_DECAY],
        "mgf_step": [FAST_DECAY],
        "eq3": [SWAPPED_WEIGHTS, UNCENTERED],
        "eq6": [BOTH_SIGNS_FLIPPED],
        "base": [ONE_SIGN_FLIPPED],
        "oracle_step": [BOTH_SIGNS_FLIPPED],
        "sandwich_step": [FORGETFUL],
        "eq7_step": [BOTH_SIGNS_FLIPPED],
        "eq10_step": [BOTH_SIGNS_FLIPPED],
    },
    "vrql.noise": {
        "split": [
            (NOISE, name, times(-1)) for name in ("step_noise", "anchor_noise", "optimum_noise")
        ],
        "q_learning_size": [STAYING, (NOISE, "q_learning_noise", times(3))],
        "q_learning_variance": [WIDE_SIGMA],
        "vrql_size": [
            (NOISE, name, times(3)) for name in ("step_noise", "anchor_noise", "fixed_point_noise")
        ],
        "vrql_mean": [SUBTRACTED_W],
        "sigma_lipschitz": [WIDE_SIGMA],
        "worst_span": [(QUANTITIES, "span", times(2))],
        "worst_sigma": [tightened("WORST_SIGMA", Fraction(101, 100))],
        "worst_b0": [tightened("WORST", Fraction(101, 100))],
    },
    "vrql.perturbation": {
        "jfix": [SUBTRACTED_W],
        "resolvent_size": [WIDE_RESOLVENT, (QUANTITIES, "resolvent", times(-1))],
        "lemma6": [DOUBLED_W],
        "totalvar": [(QUANTITIES, "sigma_squared", times(16))],
        "policy_must_be_greedy": [(QUANTITIES, "sigma_squared", times(Fraction(1, 2)))],
        "lemma4": [tightened("LEMMA4", 8)],
        "combine": [tightened("LEMMA4", Fraction(4, 5)), tightened("LEMMA3", Fraction(3, 4))],
    },
    "vrql.paths": {
        "eq1": [SWAPPED_WEIGHTS],
        "vi_count": [
            (SCHEDULES, "value_iteration_steps", lambda sound: lambda *args: sound(*args) // 4)
        ],
        "oracle": [BOTH_SIGNS_FLIPPED, tightened("ORACLE", Fraction(101, 100))],
        "stepsum": [tightened("STEPSUM", Fraction(3, 2))],
        "sandwich": [SWAPPED_WEIGHTS],
        "cor2": [tightened("COR2", Fraction(101, 100)), tightened("COR2", Fraction(1, 3))],
        "pk": [FORGETFUL],
        "eq7": [tightened("EQ7", 3)],
        "eq7_sharp": [tightened("EQ7_SHARP", Fraction(101, 100))],
        "eq10": [ONE_SIGN_FLIPPED],
        "base": [ONE_SIGN_FLIPPED],
    },
    "vrql.tails": {
        "eq8": [tightened("EQ8", 2), NO_SMOOTHING],
        "pk_tail": [tightened("PK_TAIL", 4)],
        "lemma1a": [tightened("LEMMA1A", 4)],
        "lemma1b": [tightened("LEMMA1B", 4)],
        "lemma5": [tightened("LEMMA5", 4)],
    },
    "vrql.costs": {
        "cor1": [tightened("COR1", Fraction(11, 10)), (SCHEDULES, "epochs_for", times(0, plus=1))],
        "worst_cost": [tightened("WORST_COST", Fraction(11, 10))],
        "prop1": [tightened("PROP1", Fraction(11, 10))],
        "two_phase": [tightened("TWO_PHASE_COST", Fraction(11, 10))],
        "ql_cost": [(BOUNDS, "q_learning_cost", lambda cost: cost / 100)],
        "five_state_values": [
            ("vrcheck.mdp.instances", "staying_probability", by(lambda gamma: gamma))
        ],
        "gap": [
            (
                "vrcheck.mdp.instances",
                "azar",
                lambda sound: lambda *args, eps=0, **named: sound(*args, eps=eps / 2, **named),
            )
        ],
        "myopic": [WIDE_SOLUTION],
    },
    "vrql.schedules": {
        "eq4": [
            (
                SCHEDULES,
                "vrql_schedule",
                lambda sound: (
                    lambda gamma, D, delta, M, **named: sound(gamma, D, 3 * delta / 2, M, **named)
                ),
            )
        ],
        "fewest_epochs": [(SCHEDULES, "epochs_for", times(1, plus=plus)) for plus in (1, -1)],
        "samples_spent": [
            (
                "vrcheck.algorithms.learning",
                "vrql",
                lambda sound: lambda schedule: sound(replace(schedule, epoch_length=1)),
            )
        ],
        "fewest_steps": [(SCHEDULES, "q_learning_steps", times(1, plus=plus)) for plus in (1, -1)],
    },
    "vrql.estimators": {
        "empirical_model": [
            (ESTIMATORS, "frequencies", lambda sound: lambda mdp, samples: sound(mdp, samples[1:]))
        ],
        "reduced_value_iteration": [
            (
                ESTIMATORS,
                "variance_reduced_value_iteration",
                lambda sound: (
                    lambda mdp, empirical, *rest: sound(
                        mdp, lambda n: empirical(n // 100 + 1), *rest
                    )
                ),
            )
        ],
    },
    "regret.values": {
        "bellman": [
            (VALUES, "policy_values", lambda sound: lambda mdp, policy: sound(mdp, 0 * policy))
        ],
        "tbr_decide": [(VALUES, "largest_total", lambda sound: lambda mdp: sound(mdp, mdp.r))],
        "decomposition": [(VALUES, "action_values", by(lambda mdp, values: mdp.r))],
    },
    "regret.variance": {
        "total_variance": [NO_REWARD_VARIANCE, SECOND_MOMENT],
        "inner_unbiased": [(VARIANCES, "policy_variances", times(2))],
        "sigma_le_hq": [(VALUES, "largest_total", times(2))],
        "q_range": [DOUBLED_STEP],
        "sigma_mean": [SECOND_MOMENT],
        "sigma_tail": [(VARIANCES, "step_variances", times(4))],
        "truncation": [(VARIANCES, "step_variances", times(3))],
        "var_le_value": [DOUBLED_STEP],
        "var_le_horizon": [DOUBLED_STEP],
        "first_order": [(VARIANCES, "largest_policy_variance", times(3))],
        "first_order_is_weaker": [SECOND_MOMENT],
        "det_zero": [SECOND_MOMENT],
        "star_zero": [(VARIANCES, "largest_policy_variance", times(0))],
        "varstar_bounds": [
            INFLATED_VAR_STAR,
            (VARIANCES, "naive_policy_variance", times(2)),
            (VARIANCES, "parametric_policy_variance", times(Fraction(1, 2))),
            (VARIANCES, "interval_policy_variance", times(Fraction(1, 2))),
        ],
        "varstar_of_one_policy": [
            (VARIANCES, f"{name}_policy_variance", times(2)) for name in ("parametric", "interval")
        ],
        "w_split": [("vrcheck.properties.regret.variance", "gap_variances", times(0))],
        "diff_variance": [(VARIANCES, "step_variances", times(8))],
    },
    "regret.examples": {
        "example_1": [DOUBLED_STEP],
        "example_2": [DOUBLED_STEP],
        "example_3": [DOUBLED_STEP],
        "fork": [DOUBLED_STEP],
        "neither_bound_is_exact": [
            (VARIANCES, "largest_policy_variance", by(naive_policy_variance))
        ],
        "impossible_trajectory": [NO_REWARD_VARIANCE],
        "random_reward": [(VARIANCES, "largest_policy_variance", times(0))],
        "dependent_reward": [INFLATED_VAR_STAR],
    },
    "regret.concentration": {
        "var_operator": [SECOND_MOMENT],
        "var_sum": [("vrcheck.mdp.episodic", "variance", by(lambda p, x: p @ abs(x - p @ x)))],
        "estimators": [(BONUSES, "empirical_variance", by(lambda total, squares, n: squares / n))],
        "bennett": [
            (CONCENTRATION, "bennett_radius", by(lambda var, n, log: root(2 * var * log / n))),
            (
                CONCENTRATION,
                "bennett_radius",
                lambda sound: lambda var, n, log: sound(var / 16, n, log),
            ),
        ],
        "reward_bonus": [
            (CONCENTRATION, "reward_radius", by(lambda var, n, iota: 2 * root(var * iota / n)))
        ],
        "monotone": [
            (CONCENTRATION, "value_radius", by(lambda var, n, iota: 4 * root(var * iota / n))),
            (BONUSES, "mvp_v", times(0.99)),
        ],
        "backup_is_not_monotone": [(BONUSES, "mvp_v", times(0.5))],
    },
    "regret.counting": {
        "cauchy": [(COUNTING, "product_of_roots", lambda sound: lambda terms: sound(terms[:1]))],
        "pigeonhole": [
            (
                COUNTING,
                "harmonic_limit",
                lambda sound: lambda pairs, steps: sound(pairs, steps) - pairs,
            )
        ],
        "pigeonhole_doubling": [(COUNTING, "doublings", times(1, plus=-1))],
    },
}
