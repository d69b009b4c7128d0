"""Every process that hoptrail starts, and the process group of a distributed training run."""
