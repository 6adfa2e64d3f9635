"""Faulty libraries that are drawn at random: a kind of fault, under a few conditions on the problem."""
