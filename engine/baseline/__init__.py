"""How a marker behaves in cancer-free people: the mixed model that rules and fits share."""
