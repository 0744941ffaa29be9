"""The Dagster project. The store's manifest decides what is current; Dagster records what happened.

The engine's words: a step (or stage) is one kind of work, such as `deflate`, and a node is one step of one
survey, country or the world. A receipt is the store's record of one build of a node, and its fingerprint
holds the inputs of that build. The planner compares fingerprints with today's inputs.

Definitions: `step_assets`, `inventories`, `releases` and `sensors`, with `resources`, `io_manager` and
`frames`. `graph` names the assets of each step.

A run calls the same engine as the command, in `building`. `reporting` turns the store's receipts
(`results`) and the planner's view of today's inputs (`outlook`) into events, whoever did the work.
`catch_up` does that outside a run, for `watch_sensor` and for `pip-assets ui` (`serving`, `home`).
"""
