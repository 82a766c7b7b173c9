"""A stand-in for the NPU, which runs in the user's own Python, 3.9 or later.

It imports nothing of Opscope. It tells Opscope of each Triton launch, and takes back
what the simulated chip computed.
"""
