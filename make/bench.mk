# `make bench BENCH='standard --rows 1e6 --svg chart.svg'`; see `tests/bench/run --help`.

bench: needs-test
	@$(MAKE) all
	@tests/bench/install-peers
	@tests/bench/run --groupx $(BUILD)/groupx $(BENCH)

.PHONY: bench
