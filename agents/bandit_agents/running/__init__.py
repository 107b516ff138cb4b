"""Driving an agent: the loop, its seeds, both forms of agent, and late feedback."""
