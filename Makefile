PYTHON ?= python3
BIN := .venv/bin
BENCH ?=
# Without bytecode, each of the tests' many processes would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench accuracy clean

demo: .venv/.core
	$(BIN)/runner -m dataset=breast_cancer model=logistic,knn,random_forest resampling=none,smote,undersample

test: lint
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# All five workloads beside every peer take about half an hour on two cores.
# For less: make bench BENCH="knn prep --peers grid-2"
bench: .venv/.bench .venv-pycaret/.ready
	$(BIN)/python -m compileall -q runner
	$(BIN)/python benchmarks/sweeps.py $(BENCH)

# +experiment=auto beside AutoGluon and FLAML on nine tables takes about 35 minutes on two cores.
# For less: make accuracy BENCH="--tables HMDA --contestants auto-20"
accuracy: .venv/.bench .venv-automl/.ready
	$(BIN)/python -m compileall -q runner
	$(BIN)/python benchmarks/accuracy.py $(BENCH)

clean:
	rm -rf .venv .venv-pycaret .venv-automl build *.egg-info benchmarks/.work

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# AutoGluon pins libraries of its own.
.venv-automl/.ready:
	$(PYTHON) -m venv .venv-automl
	.venv-automl/bin/pip install --quiet "autogluon.tabular[lightgbm,catboost]==1.6.3" "flaml[automl]==2.8.*" xgboost-cpu torch
	touch $@

# PyCaret needs older libraries, and Python 3.11. Where it won't install, it is left out.
.venv-pycaret/.ready:
	$(PYTHON) -m venv .venv-pycaret
	.venv-pycaret/bin/pip install --quiet --only-binary numpy,scipy,pandas,scikit-learn pycaret==3.3.2 six \
		&& touch $@ || rm -rf .venv-pycaret
