ENV := $(CURDIR)/.conda
export PATH := $(ENV)/bin:$(PATH)

.PHONY: demo test env scenarios

demo: env
	irace-bridge tune -f 12 --tuner irace --protocol 2019

test: env
	ruff check .
	ruff format --check .
	mypy
	pytest -n 2 --dist loadgroup

env: .conda/.ready

.conda/.ready: environment.yml constraints.txt pyproject.toml scripts/make_env.sh
	sh scripts/make_env.sh .conda --editable '.[dev,dask]'
	touch $@

scenarios: env
	python scripts/write_scenarios.py
