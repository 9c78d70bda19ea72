"""What screening does to a population: diseases, life tables, one screen and whole programmes."""
