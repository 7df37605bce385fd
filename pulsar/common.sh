# What `start` and `cluster` share. They set $here to this folder.

# For brokers, bookies and the proxy, each of which passes over the others' settings.
# A bookie's frames must have room for a message of the full 5 MiB and its headers.
# Without allowEphemeralPorts, it passes over the port that it is given.
common_settings='clusterName=standalone
bindAddress=127.0.0.1
advertisedAddress=127.0.0.1
listeningInterface=lo
allowLoopback=true
allowEphemeralPorts=true
managedLedgerDefaultEnsembleSize=1
managedLedgerDefaultWriteQuorum=1
managedLedgerDefaultAckQuorum=1
nettyMaxFrameSizeBytes=5253120
diskUsageThreshold=0.99
diskUsageWarnThreshold=0.99
journalWriteData=true
journalSyncData=true'

# fetch_jars POM VERSION sets $jars to a folder with its jars, which it fetches the first time.
# An empty VERSION is the POM's own.
fetch_jars() {
  local pom cache work
  pom=$(<"$here/$1")
  if [[ ! $2 =~ ^([0-9]+\.[0-9]+\.[0-9]+)?$ ]]; then
    echo "PULSAR_VERSION must name a release, such as 3.0.7" >&2
    exit 2
  elif [[ -n $2 ]]; then # Maven takes no variable for a parent's version.
    pom=$(sed "/<parent>/,/<\/parent>/s/<version>[^<]*/<version>$2/" <<<"$pom")
  fi
  if [[ $2 == 3.0.* ]]; then
    pom=${pom/log4j-slf4j2-impl/log4j-slf4j-impl}
  fi
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/cep-pulsar/$(cksum <<<"$pom" | cut -d' ' -f1)
  jars=$cache/lib
  if [[ ! -d $jars ]]; then
    echo "fetching the jars of $1 (about 235 MB, once)" >&2
    mkdir -p "$cache"
    work=$(mktemp -d "$cache/partial.XXXXXX")
    echo "$pom" >"$work/pom.xml"
    mvn -q -B -f "$work/pom.xml" dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$work/lib"
    [[ -d $jars ]] || mv "$work/lib" "$cache" # Another script may have fetched them meanwhile.
    rm -rf "$work"
  fi
}

# exec_java MEMORY CLASS [ARGUMENT...] becomes a JVM that logs warnings to standard output.
exec_java() {
  local flags package
  cat >log4j2.properties <<END
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %-5p %c{1} %m%n
rootLogger.level=warn
rootLogger.appenderRef.out.ref=out
END
  read -ra flags <<<"-Xmx$1 -XX:MaxDirectMemorySize=$1 ${PULSAR_JAVA_FLAGS:-}"
  for package in java.base/{java.io,java.nio,java.util.zip,jdk.internal.misc,jdk.internal.platform,sun.net} java.management/sun.management; do
    flags+=(--add-opens "$package=ALL-UNNAMED")
  done
  exec java "${flags[@]}" \
    -Djava.net.preferIPv4Stack=true -Dio.netty.tryReflectionSetAccessible=true -Dlog4j.configurationFile=log4j2.properties \
    -cp "$jars/*" "${@:2}"
}
