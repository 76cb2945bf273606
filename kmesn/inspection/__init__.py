"""Measurements that explain a data set, its centroids, a reservoir and its mistakes."""
