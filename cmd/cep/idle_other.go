//go:build !linux

package main

func unmapCode() {}
