"""The KM-ESN as arrays in, arrays out.

sequences → inputs → centroids, weights → kernels, states → gram or pooling → ridge
"""
