#define HEADER <far.h>
#include HEADER
