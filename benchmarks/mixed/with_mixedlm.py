"""python with_mixedlm.py DATA.csv FAMILY FORMULA, in an environment that has the mixedlm package."""

import json
import sys
import time

import mixedlm
import pandas as pd

path, family, formula = sys.argv[1:]
data = pd.read_csv(path)


def cpu_seconds() -> float:
    started = time.process_time()
    if family == "gaussian":
        result = mixedlm.lmer(formula, data)
        mixedlm.satterthwaite_df(result)
    else:
        result = mixedlm.glmer(formula, data, family=mixedlm.families.Binomial())
    result.vcov()
    return time.process_time() - started


cpu_seconds()  # The first fit also imports modules, for about a second.
print(json.dumps({"cpu_seconds": cpu_seconds()}))
