import numpy as np

import vrcheck as vr


@vr.operator(claims=["contraction", "monotone"], ranges={"omega": (0.1, 50)})
def mellowmax(q, mdp, omega):
    v = np.log(np.exp(omega * q).mean(axis=1)) / omega
    return mdp.r + mdp.gamma * mdp.P @ v


@vr.update(claims=["unbiased", "variance_reduced"])
def my_step(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) + T_hat(anchor) - T_anchor)  # two signs are wrong
