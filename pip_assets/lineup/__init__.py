"""From survey years to reference years, regions and the world. Values in, values and findings out."""
