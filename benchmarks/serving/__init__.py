"""Scoring over HTTP, beside other model servers: python -m benchmarks.serving"""
