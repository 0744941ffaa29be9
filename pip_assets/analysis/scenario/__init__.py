"""Poverty in later years, under assumed growth, inequality and populations."""
