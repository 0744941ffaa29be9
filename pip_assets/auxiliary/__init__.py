"""The price framework, CPI, PPP, population, national accounts and grouped means."""
