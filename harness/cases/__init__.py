"""What a test is: cases, tokens, scenarios, contracts, suites and their selection."""
