"""Hadoop Streaming on this machine: real scripts, with Hadoop's partitions and order."""
