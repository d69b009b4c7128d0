"""Read literals as values: numbers, dates, times and durations."""
