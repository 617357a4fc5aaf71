# The CPU back end adds its sources to stria_objects here.
