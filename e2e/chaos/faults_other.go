//go:build !linux

package chaos

// diskFaults is empty: only Linux can change the limits of a running process.
var diskFaults []fault
