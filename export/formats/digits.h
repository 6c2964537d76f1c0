/*
 * Numbers for the innermost loops of output. Their lengths vary from line to line, which makes a loop over
 * the digits mispredict, so these work out eight at once. Each returns the end of the number, and may write
 * up to eight bytes beyond it.
 */
#pragma once

#include "reader/base/cursor.h"

#define SIFT_EACH_BYTE(byte) (UINT64_MAX / 255 * (byte))

/* The digits of @value, which is below 100,000,000: the first in the lowest byte. */
static inline uint64_t sift_eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t high_twos = fours * 10486 >> 20 & UINT64_C(0x7f0000007f);
	uint64_t twos = (fours - 100 * high_twos) << 16 | high_twos;
	uint64_t tens = twos * 103 >> 10 & UINT64_C(0xf000f000f000f);

	return (twos - 10 * tens) << 8 | tens;
}

/* Writes the last @count of eight @characters. */
static inline char *sift_write_last(char *at, uint64_t characters, unsigned count)
{
	characters >>= 64 - 8 * count;
	characters = SIFT_HOST_BIG_ENDIAN ? __builtin_bswap64(characters) : characters;
	memcpy(at, &characters, sizeof characters);
	return at + count;
}

/* Exactly @count digits, from 1 to 8. */
static inline char *sift_write_digits(char *at, uint32_t value, unsigned count)
{
	return sift_write_last(at, sift_eight_digits(value) | SIFT_EACH_BYTE('0'), count);
}

/* With zeros before it to make @width, which is from 1 to 8. */
static inline char *sift_write_decimal(char *at, uint64_t value, unsigned width)
{
	const uint32_t base = 100000000;
	uint32_t groups[2] = { 0 };
	unsigned count = 0;
	uint64_t digits;

	for (; value >= base; value /= base, width = 1)
		groups[count++] = value % base;
	digits = sift_eight_digits(value);
	at = sift_write_last(at, digits | SIFT_EACH_BYTE('0'),
	                     8 - __builtin_ctzll(digits | UINT64_C(1) << (64 - 8 * width)) / 8);
	while (count)
		at = sift_write_digits(at, groups[--count], 8);
	return at;
}

/* With spaces before it to make @width, which is from 8 to 16. */
static inline char *sift_write_padded(char *at, uint64_t value, unsigned width)
{
	uint64_t digits = sift_eight_digits(value % 100000000);
	unsigned zero_bits = __builtin_ctzll(digits | UINT64_C(1) << 56) & ~7u;
	unsigned spaces = width - 8;

	for (uint64_t high = value / 100000000; high && spaces; high /= 10)
		spaces--;
	memset(at, ' ', 8);
	if (sift_unlikely(value >= 100000000))
		return sift_write_decimal(at + spaces, value, 1);
	return sift_write_last(at + spaces, digits | SIFT_EACH_BYTE(' ') | SIFT_EACH_BYTE('0') << zero_bits,
	                       8);
}

static inline uint64_t sift_eight_hex_characters(uint32_t value)
{
	uint64_t nibbles = (value | (uint64_t)value << 16) & UINT64_C(0xffff0000ffff);

	nibbles = (nibbles | nibbles << 8) & UINT64_C(0xff00ff00ff00ff);
	nibbles = __builtin_bswap64((nibbles | nibbles << 4) & SIFT_EACH_BYTE(15));
	return nibbles + SIFT_EACH_BYTE('0') +
	       ((nibbles + SIFT_EACH_BYTE(6)) >> 4 & SIFT_EACH_BYTE(1)) * ('a' - '0' - 10);
}

static inline unsigned sift_hex_length(uint64_t value)
{
	return (67 - __builtin_clzll(value | 1)) / 4;
}

static inline char *sift_write_hex(char *at, uint64_t value)
{
	unsigned count = sift_hex_length(value);

	if (count > 8)
		at = sift_write_last(at, sift_eight_hex_characters(value >> 32), count - 8);
	return sift_write_last(at, sift_eight_hex_characters(value), count > 8 ? 8 : count);
}

/* In hex, with spaces before it to make 16 characters. */
static inline char *sift_write_address(char *at, uint64_t value)
{
	typedef int8_t characters __attribute__((vector_size(16)));
	typedef uint64_t words __attribute__((vector_size(16)));
	const characters places = { 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1 };
	words halves = { value >> 32, (uint32_t)value };
	characters digits;

	/* Each step spreads the digits further, with the first at the lowest address. */
#pragma GCC unroll 3
	for (unsigned bits = 16; bits >= 4; bits /= 2)
		halves = (SIFT_HOST_BIG_ENDIAN ? halves | halves << bits
		                               : halves >> bits | halves << 2 * bits) &
		         UINT64_MAX / ((UINT64_C(1) << 2 * bits) - 1) * ((1U << bits) - 1);
	/* A comparison gives all ones where it holds. */
	digits = (characters)halves;
	digits += '0' + ((digits > 9) & ('a' - '0' - 10)) +
	          ((places > (int8_t)sift_hex_length(value)) & (' ' - '0'));
	return mempcpy(at, &digits, sizeof digits);
}

/* Exactly two hex digits. */
static inline char *sift_write_byte(char *at, uint8_t byte)
{
	static const char digits[] = "0123456789abcdef";

	at[0] = digits[byte >> 4];
	at[1] = digits[byte & 15];
	return at + 2;
}
