// x265 loses a block each time it opens, and x264 its option strings when it refuses to. An encoder that
// framefuse itself lost would still be reported, by the context that libavcodec allocates.
extern "C" const char* __lsan_default_suppressions() { return "leak:libx264.so\nleak:libx265.so\n"; }
