"""What an agent's shell command tells us, without running or expanding anything.

Every shell call of an agent passes through here, so it imports and compiles nothing.
"""
