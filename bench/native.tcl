# Prints the median seconds of a command and its free. Given a count of calls as well, it also
# prints the KiB of memory that so many add on a tiny tensor.
package require ndpad
set arguments [lassign $argv shape dtype calls command]

proc resident_kib {} {
    set channel [open /proc/self/status]
    regexp {VmRSS:\s*(\d+)} [read $channel] - size
    close $channel
    return $size
}

proc seconds {count tensor} {
    set call [list $::command $tensor {*}$::arguments]
    set start [clock microseconds]
    for {set i 0} {$i < $count} {incr i} {ndpad::free [{*}$call]}
    expr {max([clock microseconds] - $start, 1) * 1e-6 / $count}
}

set tensor [torch::ones $shape $dtype]
set once [expr {min([seconds 1 $tensor], [seconds 1 $tensor])}]
set count [expr {max(1, int(4e-4 / $once))}]
set rounds [expr {max(3, int(0.02 / ($once * $count)))}]
set times [lmap round [lrepeat $rounds {}] {seconds $count $tensor}]
puts [lindex [lsort -real $times] [expr {$rounds / 2}]]

if {$calls > 0} {
    set tiny [torch::ones {1 8 8}]
    seconds 1000 $tiny
    set before [resident_kib]
    seconds $calls $tiny
    puts [expr {[resident_kib] - $before}]
}
