//go:build !linux

package main

func preferHugePages(int64) {}

func roomLeft() (bytes int64, limited bool) { return 0, false }
