"""The KM-ESN as arrays in, arrays out.

sequences → inputs → centroids, weights → equation, kernels, states → gram or pooling → ridge
"""
