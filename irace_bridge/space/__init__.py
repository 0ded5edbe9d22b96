"""What is tuned: `parameters` declares it, a `Candidate` sets it, a `Space` ranges over it."""
