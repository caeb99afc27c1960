"""What the statistical tests can tell apart, on the five-state instance. Nothing here is timed."""

import argparse
from dataclasses import replace

from vrcheck.properties.vrql.power import CALIBRATED

from vrcheck.claims.evidence import Settings
from vrcheck.statistics.scaling import exponents

FALSE_ALARM = 1e-8  # about one check's share of a whole run's budget

# VRQL's samples come in whole epochs, and it needs several before its rate shows.
SAMPLES = {"q-learning": (10**4, 10**6), "plug-in": (10**4, 10**6), "vrql": (10**7, 10**9)}


def rejections(change, seeds):
    test = replace(CALIBRATED, cases=[case | change for case in CALIBRATED.cases], controls={})
    verdicts = [test.run(Settings(seed, false_alarm=FALSE_ALARM)).verdict for seed in range(seeds)]
    return verdicts.count("refuted")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--replications", type=int, default=1024)
    options = parser.parse_args()

    print("Exponents of the samples needed, γ from 0.8 to 0.95, with 99% intervals")
    for name, samples in SAMPLES.items():
        fit = exponents(name, samples=samples, replications=options.replications)
        print(f"  {name:12} in 1/(1−γ): {fit.horizon!s:20} in 1/ε: {fit.eps}")

    print(f"\nRejections of Theorem 1's bound at c₁ = c₂ = 1, at level {FALSE_ALARM:g}")
    for name, change in {"the reference": {}, **CALIBRATED.controls}.items():
        print(f"  {rejections(change, options.seeds):2} of {options.seeds} seeds  {name}")


if __name__ == "__main__":
    main()
