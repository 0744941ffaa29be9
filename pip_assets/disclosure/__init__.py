"""What may be shown of households, and of the team's own words, in anything that is passed on."""
