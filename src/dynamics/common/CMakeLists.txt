# What the two kinds of stepper share, a part of stria_objects. The GPU module embeds shared/ as text.

target_sources(stria_objects PRIVATE device.c)
