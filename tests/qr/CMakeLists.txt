# Householder QR and the back-end operations under it.
stria_add_test(qr SOURCES test_qr.c BACKENDS cpu checking gpu)
