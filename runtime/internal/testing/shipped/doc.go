// Package shipped tests what the archives hold beside the commands and the manual: alert rules and licence notices.
package shipped
