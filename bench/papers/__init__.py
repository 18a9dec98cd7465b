"""The experiments of the PL-SRD and CLAPLL papers; see docs/benchmarks/running.md."""
