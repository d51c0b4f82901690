// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Everything that the BPF programs and Java both read: records, settings and map entries.
// abi.awk turns these files into dev.dowse.abi.Abi. It expects one field or constant on a line.
#pragma once
#include "abi/casts.h"
#include "abi/chunks.h"
#include "abi/contexts.h"
#include "abi/holdings.h"
#include "abi/hotspot.h"
#include "abi/licence.h"
#include "abi/limits.h"
#include "abi/patches.h"
#include "abi/plans.h"
#include "abi/probes.h"
#include "abi/python.h"
#include "abi/records.h"
#include "abi/routines.h"
#include "abi/runtimes.h"
#include "abi/scripts.h"
#include "abi/settings.h"
#include "abi/stacks.h"
#include "abi/summaries.h"
#include "abi/timelines.h"
#include "abi/v8.h"
