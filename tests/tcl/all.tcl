# Runs each test file in an interpreter of its own. Deleting that must free all its tensors, which
# LeakSanitizer checks at the exit.
set failed 0
foreach file [lsort [glob -directory [file dirname [info script]] *.test]] {
    set child [interp create]
    $child eval {
        package require tcltest 2.5
        namespace import tcltest::test
        package require ndpad
    }
    $child eval [list source -encoding utf-8 $file]
    array set counts [$child eval {array get tcltest::numTests}]
    puts "[file tail $file]: $counts(Passed) passed, $counts(Failed) failed, $counts(Skipped) skipped"
    incr failed [expr {$counts(Failed) + ($counts(Passed) == 0)}]
    interp delete $child
}
exit [expr {$failed > 0}]
