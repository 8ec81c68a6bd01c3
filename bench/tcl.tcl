# Prints the seconds of a circular pad and its free, and the memory that a million of them add.
package require ndpad
lassign $argv shape padding

proc resident_kib {} {
    set channel [open /proc/self/status]
    regexp {VmRSS:\s*(\d+)} [read $channel] - size
    close $channel
    return $size
}

proc repeat {count tensor padding} {
    for {set i 0} {$i < $count} {incr i} {ndpad::free [torch::circular_pad2d $tensor $padding]}
}

set tensor [torch::randn $shape]
set times [lmap round [lrepeat 201 {}] {lindex [time {repeat 100 $tensor $padding}] 0}]
set tiny [torch::ones {1 3 3}]
repeat 1000 $tiny {1 1 1 1}
set before [resident_kib]
repeat 1000000 $tiny {1 1 1 1}
puts "[expr {[lindex [lsort -real $times] 100] * 1e-8}] [expr {[resident_kib] - $before}]"
