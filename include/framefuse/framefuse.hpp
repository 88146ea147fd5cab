#pragma once

#include "framefuse/batch.hpp"
#include "framefuse/chain.hpp"
#include "framefuse/config.hpp"
#include "framefuse/error.hpp"
#include "framefuse/image.hpp"
#include "framefuse/job.hpp"
#include "framefuse/join.hpp"
#include "framefuse/presets.hpp"
#include "framefuse/remote.hpp"
#include "framefuse/stream.hpp"
#include "framefuse/wrap.hpp"
