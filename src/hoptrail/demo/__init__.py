"""The demo's data: the countries of the Americas, and model-written questions about them.

`graph.ttl` states its own scope. `train.jsonl` holds questions with their answers and nothing
else. `unseen.jsonl` holds questions whose wordings are not among those.
"""
