"""Training, as a function of plain values: it knows no model class. `driver.train` is the way in."""
