#!/usr/bin/env bash
# Runs a real YARN ResourceManager with simulated nodes and applications, on loopback, until standard input closes.
#
#   resource-manager.sh DIR
#
# DIR holds capacity-scheduler.xml or fair-scheduler.xml, and gets the stores and the log. HADOOP_VERSION chooses the
# version. Each line of input is a command, answered by one line: tests/yarn/harness/Harness.java lists them.
set -euo pipefail

dir=$(cd "$1" && pwd)
classpath=$("$(dirname "$0")/tools.sh" hadoop)

# These start quickly, which suits tests. The benchmark gives the JVM its full speed instead.
read -ra options <<<"${APPORTION_JAVA_OPTIONS:--Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+DisplayVMOutputToStderr -noverify}"

exec java "${options[@]}" -XX:-UsePerfData --add-opens java.base/java.lang=ALL-UNNAMED \
  -Djava.net.preferIPv4Stack=true "-Djava.io.tmpdir=$dir" -classpath "$dir:$classpath" Harness "$dir" \
  2>>"$dir/resource-manager.log"
